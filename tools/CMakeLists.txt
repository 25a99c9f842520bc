set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

goshawk_program(train_net goshawk::engine CLI11::CLI11)
goshawk_program(test_net goshawk::engine CLI11::CLI11)
goshawk_program(launch_net goshawk::distributed CLI11::CLI11)
goshawk_program(check_dataset goshawk::engine CLI11::CLI11)
goshawk_program(collect_env goshawk::engine CLI11::CLI11)
goshawk_program(eval_coco goshawk::evaluation CLI11::CLI11)

foreach(program train_net test_net)
  target_precompile_headers(${program} REUSE_FROM goshawk_precompiled)
endforeach()

add_custom_target(programs)
add_dependencies(programs train_net test_net launch_net check_dataset collect_env eval_coco)
