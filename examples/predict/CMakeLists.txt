# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.23)
project(goshawk_example LANGUAGES CXX)

if(NOT TARGET goshawk::goshawk)
  find_package(goshawk REQUIRED)
endif()

add_executable(find_objects find_objects.cpp)
target_link_libraries(find_objects PRIVATE goshawk::goshawk)
