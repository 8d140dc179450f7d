"""Tables, migrations, leasing and queries: the only code that holds SQL."""
