add_library(sweepd_sweeps STATIC
  analysis_sections.cpp conda_file.cpp config_folder.cpp fields.cpp host_file.cpp machine_section.cpp matrix.cpp overrides.cpp plan.cpp requirements_file.cpp
  slurm_section.cpp spec.cpp sweep_file.cpp sweep_reader.cpp upload_sections.cpp yaml.cpp
  bisect/bisect_file.cpp bisect/bisect_spec.cpp bisect/commit_search.cpp bisect/line_search.cpp bisect/noise_model.cpp
  bisect/package_search.cpp bisect/pair_trial.cpp bisect/step_posterior.cpp bisect/test_track.cpp)
target_link_libraries(sweepd_sweeps PUBLIC sweepd_sweep_identity PRIVATE PkgConfig::yaml)

add_library(sweepd_sweep_identity STATIC sweep_identity.cpp)
target_link_libraries(sweepd_sweep_identity PUBLIC sweepd_base)
