"""Four web applications for scenes: mail, chat, posts and a shop. See docs/bench-sites.md."""
