privsq_library(reference PUBLIC privsq_table)
