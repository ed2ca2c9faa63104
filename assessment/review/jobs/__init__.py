"""The jobs that choose what experts see, and work out what their answers show."""
