add_library(sweepd_envmgr STATIC
  base_environment.cpp build_inputs.cpp builder.cpp bytecode.cpp cache.cpp conda.cpp distributions.cpp eviction.cpp fingerprint.cpp
  git.cpp in_place.cpp inspection.cpp installer_output.cpp lock_file.cpp manifest.cpp package_store.cpp pins.cpp pip.cpp pip_input.cpp
  pip_settings.cpp requirement.cpp resolver.cpp tools.cpp uv.cpp workshop.cpp environment.cpp)
# The daemon needs these value types and nothing else of this module.
set_source_files_properties(environment.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(sweepd_envmgr PUBLIC sweepd_base PRIVATE PkgConfig::toml)
