"""Results to W&B runs and a dashboard. Its libraries load only when there is something to send."""
