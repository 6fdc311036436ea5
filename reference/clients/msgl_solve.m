function beta = msgl_solve(L, Y, P, mu, nullity, equation, box)
% MSGL_SOLVE  Eqs. 5, 6, 9 and 29 of MSGL+, by a damped Newton method.
%   The box of Eq. 29 enters as a logarithmic barrier whose weight falls to 1e-10.

  [V, D] = eig((L + L') / 2);
  [lambda, order] = sort(diag(D));
  w = sum((V(:, order)' * Y) .^ 2, 2);
  lambda = lambda(nullity + 1:end);          % a null eigenvalue only adds a constant
  w = w(nullity + 1:end);
  N = size(L, 1);
  distinct = 1 + sum(diff(lambda) > 1e-10 * lambda(end));
  if distinct < P && equation ~= 29          % higher powers would add only round-off
    beta = [msgl_solve(L, Y, distinct, mu, nullity, equation, box); zeros(P - distinct, 1)];
    return
  end

  units = lambda(end) .^ -(1:P)';            % beta = units .* x keeps the powers near 1
  powers = (lambda / lambda(end)) .^ (1:P);
  c = powers' * w;
  x = [N / c(1); zeros(P - 1, 1)];
  free = null(c');                           % directions that keep c' * x = N
  barriers = 0;
  if equation == 5
    free = eye(P);
  elseif equation == 29
    x = N / sum(c ./ units) ./ units;        % equal coefficients are feasible if anything is
    barriers = 10 .^ (0:-1:-10);
    if any(abs(units .* x) >= box)
      error('msgl:refused', 'the box is too small for c'' * beta = N');
    end
  end

  for t = barriers
    for iteration = 1:500
      u = powers * x + mu;
      rows = powers ./ u;                    % the relative change of each logarithm's argument
      target = 1 - (equation == 5) * w .* u;
      weights = ones(size(u));
      if equation == 29
        beta = units .* x;
        rows = [rows; diag(units ./ (beta - box)); diag(units ./ (beta + box))];
        target = [target; ones(2 * P, 1)];
        weights = [weights; sqrt(t) * ones(2 * P, 1)];
      end
      if isempty(free)
        break
      end
      step = free * (pinv(weights .* rows * free) * (weights .* target));
      change = max(abs(rows * step));
      x = x + step / (1 + change);
      if change < 1e-9 || (t > 0 && change < 1e-3)
        break
      end
    end
  end
  beta = units .* x;
end
