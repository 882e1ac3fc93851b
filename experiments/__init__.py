"""Commands, their configuration, and the pipeline that joins the other packages."""
