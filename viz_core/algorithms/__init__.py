"""The maths, as pure functions. Of the project, they import only its error."""
