"""Tasks from elsewhere: other tools' folders, read as they are, and other packages' tasks."""
