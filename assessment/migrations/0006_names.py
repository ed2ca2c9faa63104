"""Names are compared by a key. Stored names that share one keep their spelling.

A run also records the run for which it stopped counting.
"""

from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from assessment.models.names import name_key

NAMES = [("team", "name"), ("team", "pseudonym"), ("user", "username")]


def fill_keys(apps: Any, schema_editor: Any) -> None:
    for model, field in NAMES:
        rows, taken = apps.get_model("assessment", model)._base_manager, set[str]()
        for pk, name in list(rows.exclude(**{field: ""}).order_by("pk").values_list("pk", field)):
            key = name_key(name)
            rows.filter(pk=pk).update(**{f"{field}_key": f"{key}-{pk}" if key in taken else key})
            taken.add(key)


class Migration(migrations.Migration):
    dependencies = [("assessment", "0005_analyses")]

    operations = [
        migrations.AlterModelManagers(name="user", managers=[]),
        migrations.RemoveConstraint(model_name="team", name="unique_team_name"),
        migrations.RemoveConstraint(model_name="team", name="unique_team_pseudonym"),
        *(
            migrations.AddField(
                model_name=model,
                name=f"{field}_key",
                field=models.CharField(editable=False, max_length=90, null=True, unique=True),
            )
            for model, field in NAMES
        ),
        migrations.AlterField(
            model_name="user",
            name="team",
            field=models.ForeignKey(
                blank=True,
                limit_choices_to={"is_seed": False},
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="members",
                to="assessment.team",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="displaced_by",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="displaced",
                to="assessment.submission",
            ),
        ),
        migrations.RunPython(fill_keys, migrations.RunPython.noop),
    ]
