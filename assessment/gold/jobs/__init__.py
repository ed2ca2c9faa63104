"""The jobs that read gold and learn from it."""
