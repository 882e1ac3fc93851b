"""An output folder: writing a table into it, reading it back, and reporting on it."""
