# Sets heddle_cccl to the folder of CCCL's headers that heddle uses. It is empty if there is none.
execute_process(COMMAND "${HEDDLE_ROOT_DIRECTORY}/bin/heddle-cc" --print-cccl OUTPUT_VARIABLE heddle_cccl)
