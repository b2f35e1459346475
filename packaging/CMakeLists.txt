# One layout for every package. warpsan finds lib/warpsan from its own place, so the whole can be moved.
include(CMakePackageConfigHelpers)

set(parts warpsan_preload warpsan_gpu warpsan-replay)
if(TARGET warpsan-compile)
  list(APPEND parts warpsan-compile)
endif()
install(TARGETS warpsan RUNTIME_DEPENDENCY_SET needed DESTINATION bin COMPONENT warpsan)
install(TARGETS ${parts} RUNTIME_DEPENDENCY_SET needed DESTINATION lib/warpsan COMPONENT warpsan)
install(TARGETS warpsan_nvml DESTINATION lib/warpsan/nvml COMPONENT warpsan)
# Only for the wheel, which cannot name the system's packages. Every system has those that are left out.
install(RUNTIME_DEPENDENCY_SET needed DESTINATION lib/warpsan COMPONENT libraries EXCLUDE_FROM_ALL
  PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|gcc_s|stdc\\+\\+|z)\\.so)")

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME warpsan)
foreach(tool compute-sanitizer cuda-memcheck)
  install(PROGRAMS stand-in.sh DESTINATION lib/warpsan/stand-ins RENAME ${tool})
endforeach()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/warpsan DESTINATION include)
write_basic_package_version_file(warpsanConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY cmake/ DESTINATION lib/cmake/warpsan)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpsanConfigVersion.cmake DESTINATION lib/cmake/warpsan)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION share/doc/warpsan)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/warpsan)
# The licences of what is compiled in, where the system keeps them as Debian does.
foreach(package libcereal-dev libfmt-dev libtomlplusplus-dev libxxhash-dev llvm-19-dev nlohmann-json3-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright licence)
  install(FILES ${licence} DESTINATION share/doc/warpsan/licenses RENAME ${package}.txt OPTIONAL)
endforeach()

# For editors. VS Code installs a zip file that has the manifest in a folder of this name.
configure_file(editors/vscode/package.json extension/package.json COPYONLY)
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf warpsan.vsix --format=zip extension/package.json
  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/warpsan.vsix editors/launch.json editors/nvim-dap.lua DESTINATION share/warpsan)

# install_printed(PATH OPTION...): what warpsan prints for those options, as share/PATH.
function(install_printed path)
  add_custom_command(OUTPUT ${path} DEPENDS warpsan COMMAND warpsan ${ARGN} > ${path})
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${path} DESTINATION share/${folder})
  target_sources(warpsan_printed PRIVATE ${path})
endfunction()
add_custom_target(warpsan_printed ALL)
install_printed(man/man1/warpsan.1 --man)
install_printed(bash-completion/completions/warpsan --completion bash)
install_printed(zsh/vendor-completions/_warpsan --completion zsh)
install_printed(fish/vendor_completions.d/warpsan.fish --completion fish)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The warpsan authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs a CUDA program on the CPU, and finds and explains its bugs")
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};warpsan;warpsan;/")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0)
include(CPack)
