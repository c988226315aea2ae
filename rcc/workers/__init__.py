"""Everything Dask: jobs run in this process, on local workers, or on a cluster that already exists."""
