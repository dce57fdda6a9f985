"""The learners that a recipe can name. Each exports what it learned as a form."""
