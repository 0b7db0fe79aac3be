from .atomic import atomic_path as atomic_path
from .options import ReadOptions as ReadOptions
from .problems import DataError as DataError
from .problems import DataWarning as DataWarning
from .reader import read_table as read_table
from .table import Layout as Layout
from .table import Table as Table
