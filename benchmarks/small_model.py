"""A real small model, behind a real compatible server, in the real loop on the real desktop.

    python benchmarks/small_model.py [--dialect D] [--turns N] [--spear N [--data PATH]]

The model is far too small to do the task. This shows that the loop survives whatever it says.
With --spear it answers that many rows of the offline suite instead, for its true times and tokens.
The first run installs PyTorch and transformers under ~/.cache, and downloads 500 MB of weights.
"""

import argparse
import os
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import amends
from amends.agents.dialects import DIALECTS, for_model

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
PACKAGES = ["torch==2.13.0", "transformers[serving]==5.27.1", "pillow", "num2words", "requests"]
ENVIRONMENT = Path.home() / ".cache" / "amends" / "small-model"
GOAL = "Open notes.txt in the editor, add the line 'hello', and save it."


def install():
    receipt, wanted = ENVIRONMENT / "installed.txt", "\n".join([MODEL, *PACKAGES])
    if receipt.exists() and receipt.read_text() == wanted:
        return
    python = ENVIRONMENT / "bin" / "python"
    download = (
        "from huggingface_hub import snapshot_download;"
        f"snapshot_download({MODEL!r}, ignore_patterns=['onnx/*'])"
    )
    subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    subprocess.run([python, "-c", download], check=True)
    receipt.write_text(wanted)


@contextmanager
def serving():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [ENVIRONMENT / "bin" / "transformers", "serve", MODEL, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    # The weights are on the disk by now, so the server has no reason to call anyone.
    quiet = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    log = ENVIRONMENT / "server.log"
    with log.open("wb") as output:
        server = subprocess.Popen(command, env=quiet, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not is_up(port):
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"The server did not start. See {log}.")
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(10)
        server.kill()
        server.wait()


def is_up(port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=5):
            return True
    except OSError:
        return False


class Overheard:
    """Prints each turn of an agent."""

    def __init__(self, agent):
        self.agent = agent

    def act(self, situation):
        turn = self.agent.act(situation)
        print(f"{turn.thought[:100]!r}\n   {turn.actions or turn.error!r}", flush=True)
        return turn


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    usable = [each for each in DIALECTS if not each.startswith(("anthropic", "openai"))]
    parser.add_argument("--dialect", choices=usable, default="tools")
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--spear", type=int, metavar="N")
    options, flags = parser.parse_known_args()
    install()
    # Left alone, it repeats itself for thousands of tokens, which takes minutes on a CPU.
    os.environ.setdefault("AMENDS_REPLY_TOKENS", "128")
    if options.spear:
        with serving() as url:
            model = [
                "--agent",
                f"compatible/{MODEL}",
                "--base-url",
                url,
                "--dialect",
                options.dialect,
            ]
            bench = [sys.executable, "-m", "amends", "bench", "run", "spear", *model, "--jobs", "1"]
            sys.exit(subprocess.call([*bench, "--sample", str(options.spear), *flags]))
    files = {"notes.txt": "Things to do\n"}
    with serving() as url, amends.open_computer("desktop", files=files, size=(1280, 800)) as desk:
        agent = Overheard(for_model(f"compatible/{MODEL}", dialect=options.dialect, base_url=url))
        episode = amends.run_agent(agent, desk, GOAL, budget=amends.Budget(steps=options.turns))
    for name, value in {
        "ending": episode.ending,
        "turns": episode.turns,
        "mistakes": episode.mistakes,
        "tokens in": episode.input_tokens,
        "tokens out": episode.output_tokens,
        "seconds": round(episode.seconds),
    }.items():
        print(f"{name:<12}{value}")
    if episode.ending == "error":
        sys.exit(episode.report)


if __name__ == "__main__":
    main()
