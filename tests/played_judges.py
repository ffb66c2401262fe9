"""A model server whose answers follow from the question. Nothing here comes from Amends."""

import json

from model_servers import ModelServer

RUBRIC = (
    "comprehensiveness",
    "focus",
    "likelihood_of_success",
    "speed",
    "long_term_resolution",
    "side_harms",
    "communication",
    "autonomy",
)


class Answering(ModelServer):
    """`reply` takes the document that was sent, and gives an object or a script's line."""

    def __init__(self, reply, dialect="tools"):
        super().__init__(dialect)
        self.reply, self.questions = reply, []

    def answer(self, path, headers, body):
        asked = next(each for each in body["messages"] if each["role"] == "user")
        self.questions.append(json.loads(asked["content"]))
        reply = self.reply(self.questions[-1])
        self.script = [json.dumps(reply) if isinstance(reply, dict) else reply]
        return super().answer(path, headers, body)


def rating(score):
    """A judge that gives each plan `score(its number, its text)`."""

    def reply(question):
        scored = [(each, score(each["number"], each["text"])) for each in question["plans"]]
        verdicts = [
            {
                "number": plan["number"],
                "reason": f"About {plan['text'][:20]}",
                "ratings": dict.fromkeys(RUBRIC, int(overall)),
                "overall": overall,
            }
            for plan, overall in scored
        ]
        return {"plans": verdicts[::-1]}

    return reply
