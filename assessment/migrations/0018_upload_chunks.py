from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("assessment", "0017_job_subjects")]

    operations = [migrations.RenameField("resumableupload", "parts", "chunks")]
