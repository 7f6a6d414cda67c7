# A project of its own, given an installed privsq: cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(own_learner LANGUAGES CXX)

if(NOT TARGET privsq::client)
  find_package(privsq 0.1 REQUIRED)
endif()
add_executable(own_learner main.cc)
target_link_libraries(own_learner PRIVATE privsq::client)
