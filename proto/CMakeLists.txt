# The generated messages and services.
