set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

foreach(program train_net test_net predict_net export_net check_dataset collect_env)
  goshawk_program(${program} goshawk::engine CLI11::CLI11)
endforeach()
goshawk_program(launch_net goshawk::distributed CLI11::CLI11)
goshawk_program(eval_coco goshawk::evaluation CLI11::CLI11)

foreach(program train_net test_net)
  target_precompile_headers(${program} REUSE_FROM goshawk_precompiled)
endforeach()

get_directory_property(programs BUILDSYSTEM_TARGETS)
add_custom_target(programs)
add_dependencies(programs ${programs})
set(GOSHAWK_PROGRAMS ${programs} PARENT_SCOPE)
