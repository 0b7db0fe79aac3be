import os

# Test processes run side by side, so BLAS threads inside each would only fight for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
