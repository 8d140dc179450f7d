"""Running a crowd: joining, handing out tasks, quality control and payment."""
