privsq_library(oracle PUBLIC privsq_model privsq_table PRIVATE privsq_scan)
