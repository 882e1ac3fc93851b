"""What is sent to W&B, and when."""
