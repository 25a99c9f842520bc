set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(GOSHAWK_WHEEL) # there they share one library
  set(jobs goshawk_core)
  set(distributed goshawk_core)
else()
  set(jobs goshawk::jobs)
  set(distributed goshawk::distributed)
endif()

foreach(program train_net test_net predict_net export_net check_dataset compare_runs collect_env)
  goshawk_program(${program} ${jobs} goshawk_cli11)
endforeach()
goshawk_program(launch_net ${distributed} goshawk_cli11)
goshawk_program(eval_coco goshawk::evaluation goshawk_cli11)

get_directory_property(programs BUILDSYSTEM_TARGETS)
add_custom_target(programs)
add_dependencies(programs ${programs})
set(GOSHAWK_PROGRAMS ${programs} PARENT_SCOPE)
