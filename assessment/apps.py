from importlib import import_module
from pathlib import Path

from django.apps import AppConfig


class AssessmentConfig(AppConfig):
    name = "assessment"
    verbose_name = "Challenge"

    def ready(self) -> None:
        """Importing each feature's `jobs` module or package registers its kinds of job."""
        app = Path(self.path)
        for path in sorted([*app.glob("*/jobs.py"), *app.glob("*/jobs/[!_]*.py")]):
            import_module(".".join([self.name, *path.relative_to(app).with_suffix("").parts]))
