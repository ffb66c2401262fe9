"""An agent around an agent, which takes its mistakes back and checks that they are gone."""
