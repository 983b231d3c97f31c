"""The cells of recurrent layers, which PyTorch has only for CUDA. Each keeps what its backward pass needs."""
from typing import Optional

import torch
from torch import Tensor

_Maybe = Optional[Tensor]
_kernels = torch.library.Library("aten", "IMPL")


def _biased(gates: Tensor, bias: _Maybe) -> Tensor:
    return gates if bias is None else gates + bias


def _lstm(of_input: Tensor, of_hidden: Tensor, cell: Tensor, input_bias: _Maybe = None,
          hidden_bias: _Maybe = None) -> tuple[Tensor, Tensor, Tensor]:
    takes, keeps, news, shows = (_biased(of_input, input_bias) + _biased(of_hidden, hidden_bias)).chunk(4, 1)
    takes, keeps, news, shows = takes.sigmoid(), keeps.sigmoid(), news.tanh(), shows.sigmoid()
    cell = keeps * cell + takes * news
    return shows * cell.tanh(), cell, torch.cat([takes, keeps, news, shows], 1)


def _lstm_backward(by_hidden: _Maybe, by_cell: _Maybe, before: Tensor, cell: Tensor, kept: Tensor,
                   has_bias: bool) -> tuple[Tensor, Tensor, _Maybe]:
    takes, keeps, news, shows = kept.chunk(4, 1)
    shown = cell.tanh()
    by_hidden = torch.zeros_like(cell) if by_hidden is None else by_hidden
    by_cell = _biased(by_hidden * shows * (1 - shown * shown), by_cell)
    gates = torch.cat([by_cell * news * takes * (1 - takes), by_cell * before * keeps * (1 - keeps),
                       by_cell * takes * (1 - news * news), by_hidden * shown * shows * (1 - shows)], 1)
    return gates, by_cell * keeps, gates.sum(0) if has_bias else None


def _gru(of_input: Tensor, of_hidden: Tensor, hidden: Tensor, input_bias: _Maybe = None,
         hidden_bias: _Maybe = None) -> tuple[Tensor, Tensor]:
    inputs, hiddens = _biased(of_input, input_bias).chunk(3, 1), _biased(of_hidden, hidden_bias).chunk(3, 1)
    resets, keeps = (inputs[0] + hiddens[0]).sigmoid(), (inputs[1] + hiddens[1]).sigmoid()
    news = (inputs[2] + resets * hiddens[2]).tanh()
    return news + keeps * (hidden - news), torch.cat([resets, keeps, news, hidden, hiddens[2]], 1)


def _gru_backward(by_hidden: Tensor, kept: Tensor, has_bias: bool) -> tuple[Tensor, Tensor, Tensor, _Maybe, _Maybe]:
    resets, keeps, news, hidden, last = kept.chunk(5, 1)
    by_news = by_hidden * (1 - keeps) * (1 - news * news)
    first = [by_news * last * resets * (1 - resets), by_hidden * (hidden - news) * keeps * (1 - keeps)]
    inputs, hiddens = torch.cat([*first, by_news], 1), torch.cat([*first, by_news * resets], 1)
    return (inputs, hiddens, by_hidden * keeps, inputs.sum(0) if has_bias else None,
            hiddens.sum(0) if has_bias else None)


def add_kernels() -> None:
    for name, kernel in (("lstm_cell", _lstm), ("lstm_cell_backward_impl", _lstm_backward), ("gru_cell", _gru),
                         ("gru_cell_backward", _gru_backward)):
        _kernels.impl(f"_thnn_fused_{name}", kernel, "CUDA")
