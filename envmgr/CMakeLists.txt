# The daemon needs these value types and nothing else of this module.
add_library(sweepd_environment STATIC environment.cpp)
target_link_libraries(sweepd_environment PUBLIC sweepd_spec)

add_library(sweepd_envmgr STATIC
  backend.cpp base_environment.cpp builder.cpp installer_output.cpp remembered.cpp resolver.cpp workshop.cpp
  cache/cache.cpp cache/eviction.cpp cache/fingerprint.cpp cache/inspection.cpp cache/manifest.cpp
  conda/conda.cpp conda/conda_backend.cpp git/git.cpp git/git_command.cpp git/working_tree.cpp venv/build_inputs.cpp venv/bytecode.cpp
  venv/distributions.cpp venv/in_place.cpp venv/installers.hpp venv/interpreter.cpp venv/package_store.cpp
  venv/pins.cpp venv/pip.cpp venv/pip_input.cpp venv/pip_packages.cpp venv/pip_settings.cpp
  venv/requirement.cpp venv/uv.cpp venv/venv_backend.cpp)
target_link_libraries(sweepd_envmgr PUBLIC sweepd_environment PRIVATE PkgConfig::toml)
