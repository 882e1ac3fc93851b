"""Networks as plain modules, under thin LightningModules. Nothing here is public."""
