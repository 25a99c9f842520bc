find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# The tests spend their time in the library, so optimising their own code would only slow the build.
add_library(goshawk_test_flags INTERFACE)
target_compile_options(goshawk_test_flags INTERFACE -O0)
target_include_directories(goshawk_test_flags INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(goshawk_test_flags
  INTERFACE goshawk_flags fmt::fmt GTest::gmock nlohmann_json::nlohmann_json)
if(GOSHAWK_CUDA)
  target_compile_definitions(goshawk_test_flags INTERFACE GOSHAWK_WITH_CUDA)
endif()

goshawk_precompile(goshawk_test_precompiled LINKS goshawk_test_flags HEADERS tests.h)
goshawk_precompile(goshawk_torch_test_precompiled
  LINKS goshawk_test_flags goshawk_torch HEADERS torch.h tests.h)

# goshawk_test_code(TARGET [TORCH]): compiles TARGET as test code, with or without LibTorch.
function(goshawk_test_code target)
  target_link_libraries(${target} PRIVATE goshawk_test_flags)
  if(TORCH IN_LIST ARGN)
    target_link_libraries(${target} PUBLIC goshawk_torch)
    target_precompile_headers(${target} REUSE_FROM goshawk_torch_test_precompiled)
  else()
    target_precompile_headers(${target} REUSE_FROM goshawk_test_precompiled)
  endif()
endfunction()

if(GOSHAWK_WHEEL)
  set(base goshawk_core)
  set(ops goshawk_core)
  set(source_dir .)
else()
  set(base goshawk::base)
  set(ops goshawk::ops)
  set(source_dir ${PROJECT_SOURCE_DIR})
endif()

add_library(goshawk_test_support STATIC support/main.cpp support/scratch.cpp)
target_compile_definitions(goshawk_test_support PRIVATE GOSHAWK_SOURCE_DIR="${source_dir}")
target_link_libraries(goshawk_test_support PUBLIC GTest::gmock PRIVATE $<LINK_ONLY:${base}>)
goshawk_test_code(goshawk_test_support)

include(accelerator.cmake)
if(GOSHAWK_WHEEL)
  include(gpu_pack.cmake)
  return()
endif()

# goshawk_tests(FOLDER [TORCH] library...): one test program from the sources in FOLDER.
function(goshawk_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TORCH" "" "")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${folder}_cases OBJECT ${sources})
  target_link_libraries(${folder}_cases PUBLIC goshawk_test_support ${arg_UNPARSED_ARGUMENTS})
  add_executable(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE ${folder}_cases)
  if(arg_TORCH)
    goshawk_test_code(${folder}_cases TORCH)
    target_link_libraries(${folder}_tests PRIVATE goshawk_stand_in goshawk_emulated_kernels)
  else()
    goshawk_test_code(${folder}_cases)
  endif()
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 180)
endfunction()

goshawk_tests(ops TORCH goshawk::ops hwy::hwy)
goshawk_tests(modeling TORCH goshawk::families)
goshawk_tests(solver TORCH goshawk::solver goshawk::families)
goshawk_tests(families TORCH goshawk::families goshawk::data)
if(GOSHAWK_SANITIZED_KERNELS)
  goshawk_test_kernels_under(address index "heap-buffer-overflow")
  goshawk_test_kernels_under(thread barrier "data race")
endif()

find_package(httplib REQUIRED)
goshawk_tests(base)
goshawk_tests(config TORCH goshawk::families)
goshawk_tests(annotations goshawk::annotations)
goshawk_tests(evaluation goshawk::evaluation)
goshawk_tests(data TORCH goshawk::data goshawk::families)
goshawk_tests(weights TORCH goshawk::weights httplib::httplib)
goshawk_tests(distributed TORCH goshawk::distributed)
goshawk_tests(report goshawk::report)
goshawk_tests(tasks TORCH goshawk::tasks)
goshawk_tests(engine TORCH goshawk::jobs)
goshawk_tests(jobs TORCH goshawk::jobs goshawk::goshawk)
goshawk_tests(programs TORCH goshawk::jobs httplib::httplib)
goshawk_tests(library goshawk::goshawk goshawk_opencv)

if(GOSHAWK_SANITIZED_KERNELS)
  include(sanitized.cmake)
endif()

add_executable(skipping skips/skipping.cpp)
target_link_libraries(skipping PRIVATE goshawk_test_support)
goshawk_test_code(skipping)
add_test(NAME Skips.FailOnlyUnderCi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/skips/run $<TARGET_FILE:skipping>)

add_dependencies(programs_tests programs misbehave)
include(toy_family.cmake)
set_source_files_properties(programs/process.cpp PROPERTIES
  COMPILE_DEFINITIONS GOSHAWK_PROGRAMS_DIR="${PROJECT_BINARY_DIR}/bin")

# Programs that run as the ranks of a job.
foreach(program in_step misbehave)
  add_executable(${program} ranks/${program}.cpp)
  target_link_libraries(${program} PRIVATE goshawk::jobs goshawk_test_support)
  goshawk_test_code(${program} TORCH)
endforeach()
add_test(NAME Ranks.StayInStep COMMAND launch_net --nproc_per_node 3 $<TARGET_FILE:in_step>)
set_tests_properties(Ranks.StayInStep PROPERTIES TIMEOUT 180)

# A COST makes a long test start early in the first run, before CTest has timed it.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME Finishing.AKilledRunEqualsAnUnbrokenOne COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/programs/kill_and_resume.py $<TARGET_FILE:train_net> --kills 6)
set_tests_properties(Finishing.AKilledRunEqualsAnUnbrokenOne PROPERTIES TIMEOUT 180 COST 20)

add_test(NAME SecondDay.RandomUsersLoseNothing COMMAND Python3::Interpreter
  ${CMAKE_CURRENT_SOURCE_DIR}/programs/random_users.py ${PROJECT_BINARY_DIR}/bin)
set_tests_properties(SecondDay.RandomUsersLoseNothing PROPERTIES TIMEOUT 300 COST 60)

if(GOSHAWK_BUNDLE AND NOT GOSHAWK_CUDA)
  add_test(NAME Installed.RunsWithoutTheCheckout
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed/run ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR})
  set_tests_properties(Installed.RunsWithoutTheCheckout PROPERTIES TIMEOUT 300)
endif()

# These need the peers that ./dev peers installs.
function(goshawk_peer_test name script)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" ENVIRONMENT "")
  if(NOT arg_ENVIRONMENT)
    set(arg_ENVIRONMENT peers)
  endif()
  add_test(NAME Peers.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peers/run
    ${PROJECT_SOURCE_DIR}/.envs/${arg_ENVIRONMENT}/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/peers/${script}
    ${PROJECT_BINARY_DIR}/bin ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(Peers.${name} PROPERTIES TIMEOUT 300 COST 60 SKIP_RETURN_CODE 77)
endfunction()

# Programs that show the peers what no user's program does.
foreach(program first_step hungarian)
  add_executable(${program} peers/${program}.cpp)
  target_link_libraries(${program} PRIVATE goshawk::jobs)
  goshawk_test_code(${program} TORCH)
endforeach()

goshawk_peer_test(ReadOurFiles read_outputs.py)
goshawk_peer_test(ReadConvertedData read_converted.py)
goshawk_peer_test(BiSeNetV2 compare_bisenet.py)
goshawk_peer_test(Detectron2Configs detectron2_configs.py)
goshawk_peer_test(ClassesAndLayouts classes_and_layouts.py)
goshawk_peer_test(ZooNames zoo_names.py)
goshawk_peer_test(Hungarian compare_hungarian.py)
goshawk_peer_test(Detr compare_detr.py)
goshawk_peer_test(LabellingTools labelling_tools.py ENVIRONMENT labelling_tools)
foreach(model faster_fpn mask_fpn mask_fpn-detectron2 mask_fpn-torchvision mask_gn mask_c4 keypoint_fpn
    keypoint_fpn-detectron2 keypoint_fpn-torchvision faster_mdconv retinanet retinanet-detectron2
    retinanet-torchvision free_anchor rpn_fpn detr rf_detr rf_detr_seg bisenetv2)
  goshawk_peer_test(Onnx/${model} compare_onnx.py ${model})
endforeach()
foreach(kind boxes masks)
  goshawk_peer_test(RfDetr/${kind} compare_rf_detr.py ${kind})
endforeach()
foreach(kind faster_rcnn mask_rcnn mask_rcnn_with_batch_norm keypoint_rcnn retinanet free_anchor
    detectron2)
  goshawk_peer_test(RecommendedRecipes/${kind} recommended_recipes.py ${kind})
endforeach()
foreach(kind detectron2_faster detectron2_mask detectron2_altered detectron2_retinanet
    torchvision_faster torchvision_faster_v2 torchvision_mask torchvision_mask_v2
    torchvision_retinanet torchvision_retinanet_v2)
  goshawk_peer_test(ExchangeWeights/${kind} exchange_weights.py ${kind})
endforeach()
