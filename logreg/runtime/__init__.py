"""The result cache and the job queue."""
