privsq_library(learn PUBLIC privsq_oracle PRIVATE privsq_scan)
privsq_add_components(.)
