import os


def use_settings() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "calbc.settings")


def run_django_command(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    use_settings()
    execute_from_command_line(arguments)
