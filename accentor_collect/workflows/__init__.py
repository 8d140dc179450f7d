"""The steps of the job: the only code that joins store, generators and filters."""
