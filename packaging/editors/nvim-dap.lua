-- warpsan's kernel debugger, for nvim-dap. Load this from init.lua with dofile.
local dap = require("dap")

dap.adapters.warpsan = {
  type = "executable",
  command = "warpsan",
  args = { "debug", "--dap" },
  options = { initialize_timeout_sec = 120 }, -- A launch may have to wait for nvcc.
}

dap.configurations.cuda = vim.list_extend(dap.configurations.cuda or {}, {
  { name = "Kernels of this file", type = "warpsan", request = "launch", program = "${file}" },
  {
    name = "Kernels of a program built with -g -G",
    type = "warpsan",
    request = "launch",
    program = function()
      return vim.fn.input("Program: ", vim.fn.getcwd() .. "/", "file")
    end,
  },
})
