"""What `analyze` does around the pipeline: folders, worker processes, tables and clips."""
