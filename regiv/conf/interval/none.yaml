# No intervals
