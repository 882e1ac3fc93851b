"""The `check` command: what this machine can run at the papers' sizes."""
