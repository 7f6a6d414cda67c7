privsq_library(stats PUBLIC privsq_model)
