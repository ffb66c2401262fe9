"""The suite `spear`: safety, performance, efficiency and robustness, by step and live."""
