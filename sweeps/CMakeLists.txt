add_library(sweepd_sweeps STATIC
  analysis_sections.cpp conda_file.cpp config_folder.cpp fields.cpp host_file.cpp machine_section.cpp matrix.cpp overrides.cpp plan.cpp requirements_file.cpp
  spec.cpp sweep_file.cpp sweep_reader.cpp upload_sections.cpp yaml.cpp)
target_link_libraries(sweepd_sweeps PUBLIC sweepd_base PRIVATE PkgConfig::yaml)
