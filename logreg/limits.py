"""Input size limits. Exceeding one raises a `DataError`."""

MAX_FILE_BYTES = 200 * 1024**2  # for a workbook, unpacked
MAX_CELLS = MAX_FILE_BYTES // 2  # as many as the largest text file can fill
MAX_SHEET_CELLS = MAX_FILE_BYTES // 10  # from A1 to the farthest cell: calamine stores the empty ones too
MAX_CASES = 1_000_000  # after expanding a table of counts
MAX_COLUMNS = 2_000  # also after encoding and polynomial terms
MAX_CLASSES = 50
MAX_ENCODED_CELLS = 250_000_000  # rows × terms, where encoding makes the table wider: 2 GB
MAX_NEWTON_PARAMETERS = 4_100  # for standard errors: the Hessian has the square of this
MAX_CURVE_FITS = 20_000  # sizes × repeats of a learning curve
MAX_CURVE_NUMBERS = 100_000_000  # in the weights of all those fits, or in their row orders
