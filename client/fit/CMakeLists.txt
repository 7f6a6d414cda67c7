privsq_library(fit PUBLIC privsq_learn PRIVATE Eigen3::Eigen Boost::headers)
