privsq_library(barrier PUBLIC privsq_learn)
