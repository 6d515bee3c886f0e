"""Jobs get a name. Both columns may be null, so that the release before can go on adding jobs."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        # While this waits for a long reader such as a backup, every other query waits behind it.
        # So it gives up before any worker's lease expires, and `migrate --wait` tries again.
        op.execute("SET LOCAL lock_timeout = '500ms'")
    op.add_column("jobs", sa.Column("name", sa.String))
    op.add_column("jobs", sa.Column("folded_name", sa.String))
