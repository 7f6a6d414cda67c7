privsq_library(catalog PUBLIC privsq_release privsq_barrier
               PRIVATE privsq_fit privsq_private_learn privsq_synth)
