"""The parts of jobs that run on Ray, some of which several jobs share."""
